package dev.orrery.daemon;

import java.lang.reflect.Method;
import java.lang.reflect.Proxy;

/**
 * Runs an action at each SIGHUP. It uses reflection because naming {@code sun.misc.Signal}, the JDK's only way to catch
 * a signal, causes a compiler warning.
 */
public final class SighupHandler implements AutoCloseable {
    private Runnable restore = () -> {};

    public SighupHandler(Runnable action) {
        try {
            Class<?> signalType = Class.forName("sun.misc.Signal");
            Class<?> handlerType = Class.forName("sun.misc.SignalHandler");
            Method handle = signalType.getMethod("handle", signalType, handlerType);
            Object signal = signalType.getConstructor(String.class).newInstance("HUP");
            Object handler = Proxy.newProxyInstance(
                    SighupHandler.class.getClassLoader(), new Class<?>[] {handlerType}, (proxy, method, args) -> {
                        if (method.getDeclaringClass() == Object.class) {
                            return method.invoke(action, args);
                        }
                        action.run();
                        return null;
                    });
            Object before = handle.invoke(null, signal, handler);
            restore = () -> {
                try {
                    handle.invoke(null, signal, before);
                } catch (ReflectiveOperationException e) {
                    throw new LinkageError("cannot give back SIGHUP", e);
                }
            };
        } catch (ReflectiveOperationException noSuchSignal) {
            // `orrery reload` still works.
        }
    }

    @Override
    public void close() {
        restore.run();
    }
}
