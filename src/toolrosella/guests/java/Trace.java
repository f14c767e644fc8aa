package toolrosella;

import java.util.*;

/** What instrumented evidence calls. It pairs the start of each call with its end, and hands both to the Recorder. */
public final class Trace {

    /** A call in the evidence. `lambdas` has, for the receiver and each argument, its text if it is a lambda. */
    record Site(
        String owner,
        String name,
        List<String> types,
        boolean hasReceiver,
        boolean spreads,
        List<String> lambdas,
        String file,
        int line,
        boolean checked
    ) {}

    private static final class Frame {

        int site, awaited;
        Object[] operands;
        Recorder.Call call;
    }

    private static final List<Site> SITES = new ArrayList<>();
    private static final Deque<Frame> FRAMES = new ArrayDeque<>();
    private static volatile Thread thread, abandoned;
    private static Recorder recorder;

    private Trace() {}

    static int register(Site site) {
        SITES.add(site);
        return SITES.size() - 1;
    }

    /** Only the calling thread is followed. */
    static void follow(Recorder next) {
        FRAMES.clear();
        recorder = next;
        thread = Thread.currentThread();
    }

    /** A thread cannot be stopped from outside, so it is made to throw at its next call of the library. */
    static void abandon(Thread late) {
        abandoned = late;
        late.interrupt();
    }

    public static int begin(int site) {
        if (Thread.currentThread() == abandoned) throw new Error("The time for this file has run out.");
        if (Thread.currentThread() != thread) return site;
        var frame = new Frame();
        frame.site = site;
        frame.operands = new Object[SITES.get(site).lambdas().size()];
        frame.awaited = Collections.frequency(SITES.get(site).lambdas(), null);
        FRAMES.push(frame);
        enterIfReady(frame);
        return site;
    }

    public static <T> T operand(int site, int position, T value) {
        Frame frame = frameOf(site);
        if (frame != null) {
            frame.operands[position] = value;
            frame.awaited--;
            enterIfReady(frame);
        }
        return value;
    }

    public static <T> T end(int site, T result) {
        Frame frame = frameOf(site);
        if (frame != null && FRAMES.pop().call != null) unobserved(() -> recorder.leave(frame.call, result));
        return result;
    }

    /** Frames above it are those of calls that threw. */
    private static Frame frameOf(int site) {
        if (Thread.currentThread() != thread) return null;
        while (!FRAMES.isEmpty() && FRAMES.peek().site != site) FRAMES.pop();
        return FRAMES.peek();
    }

    private static void enterIfReady(Frame frame) {
        if (frame.awaited == 0) unobserved(() -> frame.call = recorder.enter(SITES.get(frame.site), frame.operands));
    }

    private interface Work {
        void run() throws Exception;
    }

    /** A fault of the tracer loses one sample, and never reaches the evidence. */
    private static void unobserved(Work work) {
        thread = null;
        try {
            work.run();
        } catch (Exception | LinkageError | StackOverflowError fault) {
            System.err.println("A call was not recorded: " + fault);
        } finally {
            thread = Thread.currentThread();
        }
    }
}
