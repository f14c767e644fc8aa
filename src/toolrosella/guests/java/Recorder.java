package toolrosella;

import java.lang.reflect.*;
import java.util.*;

/** The calls of one file of evidence, as samples whose steps rebuild the objects that each call was given. */
final class Recorder {

    private static final int CALLS_PER_SITE = 25,
        MAX_CALLS = 400,
        SAMPLES_PER_TARGET = 3,
        MAX_STEPS = 40;

    static final class Call {

        Trace.Site site;
        String target,
            reason = "";
        int id;
        boolean served;
        Watch watch;
        Map<String, Object> values = Json.object(),
            args = Json.object();
        final SortedSet<Integer> needs = new TreeSet<>();
    }

    /** How to make an object again: the call that returned it, and those that have changed it since. */
    static final class History {

        final int maker;
        final Set<Integer> calls = new TreeSet<>();
        Object state;

        History(int maker, Object state) {
            this.maker = maker;
            this.state = state;
            calls.add(maker);
        }
    }

    final List<Map<String, Object>> samples = new ArrayList<>();
    final Set<Integer> checked = new HashSet<>(); // positions in `samples`
    private final Library library;
    private final Literals literals;
    private final Set<String> ownClasses;
    private final String kind;
    private final List<Call> calls = new ArrayList<>();
    private final Map<Object, History> histories = new IdentityHashMap<>();
    private final Map<Object, Integer> counts = new HashMap<>();
    private int earlierCalls;

    Recorder(Library library, Set<String> ownClasses, java.nio.file.Path output, String kind) {
        this.library = library;
        this.ownClasses = ownClasses;
        this.kind = kind;
        literals = new Literals(library, histories, output);
    }

    /** Histories are kept, since tests share the objects in static fields. */
    void beginCase() {
        samples.clear();
        checked.clear();
        counts.clear();
        earlierCalls = calls.size();
    }

    Call enter(Trace.Site site, Object[] operands) throws Exception {
        if (
            calls.size() >= earlierCalls + MAX_CALLS || counts.merge(site, 1, Integer::sum) > CALLS_PER_SITE
        ) return null;
        Object self = site.hasReceiver() ? operands[0] : null;
        Class<?>[] types = site
            .types()
            .stream()
            .map(library::findClass)
            .toArray(Class<?>[]::new);
        Class<?> owner = ownerOf(site, self, types);
        if (owner == null || (!ownClasses.contains(owner.getName()) && self != null && !histories.containsKey(self))) {
            return null;
        }
        Executable called = site.name() == null ? owner.getConstructor(types) : owner.getMethod(site.name(), types);
        Library.Target target = Library.targetIn(owner, site.name());
        var call = new Call();
        call.site = site;
        call.target = target.path();
        call.served = ownClasses.contains(owner.getName());
        if (self != null) call.values.put("self", self);
        Object[] values = parameterValues(site, operands, types);
        for (int i = 0; i < values.length; i++) call.values.put(called.getParameters()[i].getName(), values[i]);
        try {
            call.args = literals.arguments(target, called, call.values, call.needs);
        } catch (Fault fault) {
            call.reason = fault.getMessage();
        }
        call.values.replaceAll((name, value) -> value instanceof Literals.Code ? null : value);
        call.watch = new Watch(call.values);
        return call;
    }

    /** The class through which a caller would reach the code that really runs. */
    private Class<?> ownerOf(Trace.Site site, Object self, Class<?>[] types) throws NoSuchMethodException {
        Class<?> declared = library.findClass(site.owner());
        if (self != null && Library.isReachable(self.getClass())) {
            Class<?> running = self.getClass().getMethod(site.name(), types).getDeclaringClass();
            if (ownClasses.contains(running.getName()) && Library.isPublic(running)) return running;
            if (ownClasses.contains(self.getClass().getName()) || Library.isPlatform(self.getClass())) {
                return self.getClass();
            }
        }
        return declared != null && Library.isReachable(declared) ? declared : null;
    }

    private static Object[] parameterValues(Trace.Site site, Object[] operands, Class<?>[] types) {
        var values = new ArrayList<>();
        for (int i = site.hasReceiver() ? 1 : 0; i < operands.length; i++) {
            values.add(site.lambdas().get(i) == null ? operands[i] : new Literals.Code(site.lambdas().get(i)));
        }
        if (site.spreads()) {
            List<Object> rest = values.subList(types.length - 1, values.size());
            Object array = Array.newInstance(types[types.length - 1].getComponentType(), rest.size());
            for (int i = 0; i < rest.size(); i++) Array.set(array, i, rest.get(i));
            rest.clear();
            values.add(array);
        }
        return values.toArray();
    }

    void leave(Call call, Object result) throws Exception {
        call.watch.end(result);
        call.id = calls.size();
        calls.add(call);
        for (int earlier : List.copyOf(call.needs)) call.needs.addAll(calls.get(earlier).needs);
        if (call.needs.size() >= MAX_STEPS && call.reason.isEmpty()) {
            call.reason = "Its inputs take over " + MAX_STEPS + " calls to make.";
        }
        for (String name : call.watch.outputs) {
            call.args.computeIfPresent(name, (key, json) ->
                Watch.pathIn(call.values.get(name)).getFileName().toString()
            );
        }
        updateHistories(call, result);
        boolean proves = call.reason.isEmpty() && call.watch.witness.get("void").equals("");
        if (
            call.served &&
            counts.merge(List.of(call.target, proves, call.site.checked()), 1, Integer::sum) <=
                (proves ? SAMPLES_PER_TARGET : 1)
        ) {
            if (call.site.checked()) checked.add(samples.size());
            samples.add(sample(call));
        }
        call.watch = null;
        call.values = null;
    }

    private void updateHistories(Call call, Object result) {
        call.values.forEach((name, value) -> {
            History history = histories.get(value);
            Digest after = call.watch.after.get(name);
            if (history == null || !(call.watch.changed.contains(name) || after.hidesState)) return;
            history.calls.add(call.id);
            history.state = after.json;
            if (!call.reason.isEmpty()) histories.remove(value);
        });
        if (call.reason.isEmpty() && !Results.isScalar(result)) {
            histories.putIfAbsent(result, new History(call.id, call.watch.witness.get("value")));
        }
    }

    private Map<String, Object> sample(Call call) {
        var sample = Json.object(
            "target", call.target,
            "reason", call.reason,
            "effects", call.watch.effects,
            "origin", Json.object("kind", kind, "file", call.site.file(), "line", call.site.line())
        );
        if (!call.reason.isEmpty()) return sample;
        var steps = new ArrayList<>();
        for (int id : call.needs) {
            steps.add(
                Json.object("tool", calls.get(id).target, "args", calls.get(id).args, "as", Literals.stepName(id))
            );
        }
        steps.add(Json.object("tool", call.target, "args", call.args));
        sample.putAll(Json.object("steps", steps, "expected", call.watch.witness));
        return sample;
    }
}
