package dev.orrery.bench.cluster.rig;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * A JVM with a network, mounts and processes of its own. It can reach nothing but its own loopback, and when it ends the
 * kernel removes whatever it started, mounted or filtered.
 */
public final class Namespace {
    private static final String MARKER = "orrery.namespace";

    private Namespace() {}

    /** Whether {@link #command} started this JVM. */
    public static boolean isInside() {
        return Boolean.getBoolean(MARKER);
    }

    /** The command that runs a class in a new namespace, which dies with the calling thread. */
    public static ProcessBuilder command(Class<?> main, List<String> arguments) {
        List<String> command = new ArrayList<>(List.of("setpriv", "--pdeathsig=KILL"));
        command.addAll(List.of("unshare", "--net", "--pid", "--mount-proc", "--kill-child"));
        command.addAll(java(main, arguments));
        return new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT);
    }

    /** The command that runs a class in a JVM that is already within a namespace. */
    public static List<String> java(Class<?> main, List<String> arguments) {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        // The optimizing compiler would take the cores from the agents under test.
        command.addAll(List.of("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"));
        command.addAll(List.of("-D" + MARKER + "=true", "-cp", System.getProperty("java.class.path"), main.getName()));
        command.addAll(arguments);
        return command;
    }

    /** Removes a directory that agents worked in. */
    public static void delete(Path directory) throws IOException {
        SystemTools.run("rm", "-rf", "--", directory.toRealPath().toString());
    }
}
