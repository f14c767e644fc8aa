package toolrosella;

import java.io.IOException;
import java.lang.invoke.MethodType;
import java.lang.reflect.*;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.*;
import java.util.regex.Pattern;

/** The converted library, and what a path such as org.lab.Lens.focus may reach. */
final class Library {

    /** The classes of the JDK that steps may use to make the library's inputs. */
    static final Pattern OPEN = Pattern.compile(
        "java\\.(lang\\.(Math|StringBuilder)|math\\.Big\\w+|time\\.[A-Z]\\w+" +
            "|util\\.(Random|SplittableRandom|BitSet|Date|Array(List|Deque)|LinkedList" +
            "|(Linked)?Hash(Map|Set)|Tree(Map|Set))" +
            "|io\\.(ByteArray(In|Out)putStream|String(Reader|Writer)|File(In|Out)putStream|(File|Buffered)Reader))"
    );

    /** Constructors if `name` is null. */
    record Target(Class<?> owner, String name, List<Executable> overloads) {
        String path() {
            return name == null ? nameOf(owner) : nameOf(owner) + "." + name;
        }
    }

    final URLClassLoader loader;
    private final Map<String, Target> targets = new HashMap<>();

    Library(List<Path> classpath, ClassLoader parent) throws IOException {
        var urls = new URL[classpath.size()];
        for (int i = 0; i < urls.length; i++) urls[i] = classpath.get(i).toUri().toURL();
        loader = new URLClassLoader(urls, parent);
        Thread.currentThread().setContextClassLoader(loader);
    }

    static String nameOf(Class<?> type) {
        return Objects.requireNonNullElse(type.getCanonicalName(), type.getName());
    }

    static Class<?> boxed(Class<?> type) {
        return MethodType.methodType(type).wrap().returnType();
    }

    static boolean isStatic(Member member) {
        return Modifier.isStatic(member.getModifiers());
    }

    static boolean isPublic(Class<?> type) {
        return (
            Modifier.isPublic(type.getModifiers()) &&
            (type.getEnclosingClass() == null || isPublic(type.getEnclosingClass()))
        );
    }

    static boolean isPlatform(Class<?> type) {
        return type.getModule().isNamed();
    }

    static boolean isReachable(Class<?> type) {
        return isPublic(type) && (!isPlatform(type) || OPEN.matcher(type.getName()).matches());
    }

    /** Null if there is none. A nested class is written with a dot, as in source code. */
    Class<?> findClass(String name) {
        if (name.endsWith("[]")) {
            Class<?> item = findClass(name.substring(0, name.length() - 2));
            return item == null ? null : item.arrayType();
        }
        for (Class<?> primitive : Arguments.PRIMITIVES) if (primitive.getName().equals(name)) return primitive;
        for (var binary = new StringBuilder(name); ; binary.setCharAt(binary.lastIndexOf("."), '$')) {
            try {
                return Class.forName(binary.toString(), false, loader);
            } catch (ClassNotFoundException | NoClassDefFoundError absent) {
                if (binary.lastIndexOf(".") < 0) return null;
            }
        }
    }

    Target target(String path) {
        return targets.computeIfAbsent(path, this::resolve);
    }

    private Target resolve(String path) {
        Class<?> owner = findClass(path);
        String name = null;
        if (owner == null && path.contains(".")) {
            name = path.substring(path.lastIndexOf('.') + 1);
            owner = findClass(path.substring(0, path.lastIndexOf('.')));
        }
        Target target = owner != null && isReachable(owner) ? targetIn(owner, name) : null;
        if (target == null || target.overloads().isEmpty()) {
            throw new Fault("UnknownTarget", path + " is not a public method, or a class that can be constructed.");
        }
        return target;
    }

    static Target targetIn(Class<?> owner, String name) {
        var found = new ArrayList<Executable>();
        if (name == null && !Modifier.isAbstract(owner.getModifiers())) found.addAll(List.of(owner.getConstructors()));
        for (Method method : name == null ? new Method[0] : owner.getMethods()) {
            if (method.getName().equals(name) && method.getDeclaringClass() != Object.class) found.add(method);
        }
        // A bridge stands in for a method of the same arity, or else for one inherited from a class that is not public.
        var own = found
            .stream()
            .filter(each -> !each.isSynthetic())
            .map(Executable::getParameterCount)
            .toList();
        found.removeIf(each -> each.isSynthetic() && own.contains(each.getParameterCount()));
        found.sort(Comparator.comparing(Executable::toString));
        return new Target(owner, name, found);
    }

    /** A public constant, or a class. */
    Object symbol(String path) throws ReflectiveOperationException {
        Class<?> type = findClass(path);
        if (type != null && isReachable(type)) return type;
        Class<?> owner = path.contains(".") ? findClass(path.substring(0, path.lastIndexOf('.'))) : null;
        for (Field field : owner != null && isPublic(owner) ? owner.getFields() : new Field[0]) {
            if (isStatic(field) && path.endsWith("." + field.getName())) return field.get(null);
        }
        throw new Fault("UnknownSymbol", path + " is not a public constant or class.");
    }

    /** A method as declared by a type that may be called from here, since the object's own class often may not. */
    static Method accessible(Method method) {
        if (method.trySetAccessible()) return method;
        var types = new ArrayList<Class<?>>(List.of(method.getDeclaringClass()));
        for (int i = 0; i < types.size(); i++) {
            for (Method other : types.get(i).getMethods()) {
                boolean same =
                    other.getName().equals(method.getName()) &&
                    Arrays.equals(other.getParameterTypes(), method.getParameterTypes());
                if (same && other.trySetAccessible()) return other;
            }
            types.addAll(List.of(types.get(i).getInterfaces()));
            if (types.get(i).getSuperclass() != null) types.add(types.get(i).getSuperclass());
        }
        return method;
    }
}
