package dev.orrery.protocol.overlay.mesh;

import dev.orrery.fields.Sensor;

/** A {@link MeshProgram} that runs on a node. */
public interface ProgramRun {
    /** Sets what the program reads from a sensor from its next round on. */
    <T> void set(Sensor<T> sensor, T value);

    /** Ends it. Neighbours forget its values when their retention has passed. */
    void stop();
}
