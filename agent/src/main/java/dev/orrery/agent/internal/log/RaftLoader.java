package dev.orrery.agent.internal.log;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import org.slf4j.LoggerFactory;

/**
 * Loads MicroRaft's implementation so that it logs through {@link RaftLogger}.
 *
 * <p>MicroRaft runs under the node's lock, and takes its loggers from SLF4J into static fields, with no way to give it others.
 * A sink that stalled would stop the whole agent, which the cluster would then evict. So each class is loaded with one name
 * changed, that of {@link LoggerFactory}. MicroRaft's interfaces, which log nothing, come from the parent as they are.
 */
public final class RaftLoader extends ClassLoader {
    public static final ClassLoader INSTANCE = new RaftLoader();

    private static final String IMPLEMENTATION = "io.microraft.impl.";
    private static final char CONSTANT_UTF8 = 1;

    private RaftLoader() {
        super("orrery-raft", RaftLoader.class.getClassLoader());
        RaftLogger.class.getModule().addExports(RaftLogger.class.getPackageName(), getUnnamedModule());
    }

    @Override
    protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!name.startsWith(IMPLEMENTATION)) {
            return super.loadClass(name, resolve);
        }
        Class<?> loaded = findLoadedClass(name);
        return loaded == null ? findClass(name) : loaded;
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        try (InputStream in = getParent().getResourceAsStream(name.replace('.', '/') + ".class")) {
            if (in == null) {
                throw new ClassNotFoundException(name);
            }
            byte[] changed = new String(in.readAllBytes(), ISO_8859_1)
                    .replace(constant(LoggerFactory.class), constant(RaftLogger.class))
                    .getBytes(ISO_8859_1);
            return defineClass(name, changed, 0, changed.length);
        } catch (IOException e) {
            throw new ClassNotFoundException(name, e);
        }
    }

    /** A class's name as a class file's constant pool holds it (JVMS 4.4.7), one byte to a character. */
    private static String constant(Class<?> type) {
        String name = type.getName().replace('.', '/');
        return new String(new char[] {CONSTANT_UTF8, 0, (char) name.length()}) + name;
    }
}
