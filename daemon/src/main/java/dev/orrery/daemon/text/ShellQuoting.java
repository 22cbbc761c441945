package dev.orrery.daemon.text;

/** Helps to print commands that a user can paste. */
public final class ShellQuoting {
    private ShellQuoting() {}

    /** The command as the user started it, which the launcher passes on. */
    public static String orrery() {
        return quote(System.getProperty("orrery.command", "orrery"));
    }

    public static String quote(String word) {
        return word.matches("[\\w./:=@-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
    }
}
