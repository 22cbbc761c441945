package dev.orrery.cli.output;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.daemon.text.SafeText;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintWriter;

/** A command's streams, in UTF-8 whatever the locale. Results go to standard output, all else to standard error. */
public final class Terminal {
    private final InputStream in;
    private final PrintWriter out;
    private final PrintWriter err;

    public Terminal(InputStream in, OutputStream out, OutputStream err) {
        this.in = in;
        this.out = new PrintWriter(out, false, UTF_8);
        this.err = new PrintWriter(err, false, UTF_8);
    }

    public static Terminal system() {
        return new Terminal(
                System.in, new FileOutputStream(FileDescriptor.out), new FileOutputStream(FileDescriptor.err));
    }

    public InputStream in() {
        return in;
    }

    /** Prints a result without escaping, so it must come from a {@link Format} or contain no untrusted text. */
    public void print(String result) {
        out.print(result);
        out.flush();
    }

    /** Prints one line that is not a result. */
    public void say(String line) {
        err.print(SafeText.line(line) + "\n");
        err.flush();
    }

    public void error(String message) {
        say("orrery: " + message);
    }

    /** Whether a result was lost, to a closed pipe or a full disk. */
    public boolean isBroken() {
        return out.checkError();
    }

    public PrintWriter helpWriter() {
        return out;
    }
}
