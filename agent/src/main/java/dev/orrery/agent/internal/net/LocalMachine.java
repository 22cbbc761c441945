package dev.orrery.agent.internal.net;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.api.OrreryException;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;

/** What this machine is called. */
public final class LocalMachine {
    private static final Path KERNEL_HOST_NAME = Path.of("/proc/sys/kernel/hostname");

    private LocalMachine() {}

    public static String name() {
        try {
            // The JDK's own way asks the name service, which is slow or fails on machines that it does not list.
            return Files.isReadable(KERNEL_HOST_NAME)
                    ? Files.readString(KERNEL_HOST_NAME).strip()
                    : InetAddress.getLocalHost().getHostName();
        } catch (IOException e) {
            throw new OrreryException(BAD_INPUT, "this machine's host name is unknown: give the agent a name");
        }
    }
}
