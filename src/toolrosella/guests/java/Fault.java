package toolrosella;

/** A failure of ours, with the type that the caller sees. */
final class Fault extends RuntimeException {

    final String type;

    Fault(String type, String message) {
        super(message, null, false, false);
        this.type = type;
    }

    static Fault invalid(String message) {
        return new Fault("InvalidArguments", message);
    }
}
