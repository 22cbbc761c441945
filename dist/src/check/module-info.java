/** A modular application, which dist/check runs. */
module locker {
    requires orrery.agent;
}
