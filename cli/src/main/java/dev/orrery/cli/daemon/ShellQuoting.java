package dev.orrery.cli.daemon;

/** Helps to print commands that a user can paste. */
final class ShellQuoting {
    private ShellQuoting() {}

    /** The command as the user started it, which the launcher passes on. */
    static String orrery() {
        return quote(System.getProperty("orrery.command", "orrery"));
    }

    static String quote(String word) {
        return word.matches("[\\w./:=@-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
    }
}
