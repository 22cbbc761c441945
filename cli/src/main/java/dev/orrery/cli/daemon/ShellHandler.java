package dev.orrery.cli.daemon;

import static dev.orrery.protocol.OrreryException.Kind.BAD_INPUT;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.agent.CallHandler;
import dev.orrery.coordination.calls.Call;
import dev.orrery.coordination.support.Inputs;
import dev.orrery.protocol.OrreryException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * Answers calls by running a command that this host's operator gave. What the caller sends reaches the command only on
 * its standard input, and never the shell.
 */
record ShellHandler(String name, String command) implements CallHandler {
    private static final int MAX_COMPLAINT_BYTES = 1024;

    /** From {@code NAME=COMMAND}. */
    static ShellHandler parse(String option) {
        String[] parts = option.split("=", 2);
        if (parts.length < 2 || parts[1].isBlank()) {
            throw new OrreryException(BAD_INPUT, "--handler '" + option + "' is not NAME=COMMAND");
        }
        return new ShellHandler(Inputs.name(parts[0].strip(), "a handler"), parts[1]);
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // A command need not read its input.
    public byte[] handle(Call call) throws IOException, InterruptedException, ExecutionException {
        long deadline = System.nanoTime() + call.timeout().toNanos();
        ProcessBuilder builder = new ProcessBuilder("/bin/sh", "-c", command);
        builder.environment().put("ORRERY_CALLER", call.caller());
        Process process = builder.start();
        try {
            inBackground(() -> feed(process, call.data()));
            Future<byte[]> reply = inBackground(() -> head(process.getInputStream(), Inputs.MAX_DATA_BYTES + 1));
            Future<byte[]> complaint = inBackground(() -> head(process.getErrorStream(), MAX_COMPLAINT_BYTES));
            if (!process.waitFor(deadline - System.nanoTime(), TimeUnit.NANOSECONDS)) {
                throw new TimeoutException();
            }
            if (process.exitValue() != 0) {
                String said =
                        new String(complaint.get(deadline - System.nanoTime(), TimeUnit.NANOSECONDS), UTF_8).strip();
                throw new IOException("exit status " + process.exitValue() + (said.isEmpty() ? "" : ": " + said));
            }
            return withoutLastLineEnd(reply.get(deadline - System.nanoTime(), TimeUnit.NANOSECONDS));
        } catch (TimeoutException e) {
            throw new IOException("stopped after " + call.timeout().toMillis() + " ms", e);
        } finally {
            if (process.isAlive()) {
                List<ProcessHandle> descendants = process.descendants().toList();
                process.destroyForcibly();
                descendants.forEach(ProcessHandle::destroyForcibly);
            }
        }
    }

    private static byte[] feed(Process process, byte[] data) throws IOException {
        try (OutputStream input = process.getOutputStream()) {
            input.write(data);
        }
        return data;
    }

    /** Reads the rest too, so that the command never waits on a full pipe. */
    private static byte[] head(InputStream stream, int bytes) throws IOException {
        try (stream) {
            byte[] head = stream.readNBytes(bytes);
            stream.transferTo(OutputStream.nullOutputStream());
            return head;
        }
    }

    /** As a shell's {@code $(...)} would. A reply past the limit stays past it. */
    private static byte[] withoutLastLineEnd(byte[] reply) {
        boolean ends = reply.length > 0 && reply.length <= Inputs.MAX_DATA_BYTES && reply[reply.length - 1] == '\n';
        return ends ? Arrays.copyOf(reply, reply.length - 1) : reply;
    }

    private static FutureTask<byte[]> inBackground(Callable<byte[]> work) {
        FutureTask<byte[]> task = new FutureTask<>(work);
        Thread thread = new Thread(task, "orrery handler");
        thread.setDaemon(true);
        thread.start();
        return task;
    }
}
