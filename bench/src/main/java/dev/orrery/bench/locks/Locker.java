package dev.orrery.bench.locks;

/** One client of one member, with a lock that nobody else wants. A call throws unless it did its job. */
interface Locker {
    void lock();

    void unlock();
}
