package dev.orrery.server.runtime;

import java.util.concurrent.ThreadFactory;

/** Makes threads that do not keep the JVM alive, named "orrery" and their purpose. */
public record DaemonThreads(String purpose) implements ThreadFactory {
    @Override
    public Thread newThread(Runnable task) {
        Thread thread = new Thread(task, "orrery " + purpose);
        thread.setDaemon(true);
        return thread;
    }
}
