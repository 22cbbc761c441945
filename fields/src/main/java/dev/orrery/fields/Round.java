package dev.orrery.fields;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * One node's view of one round: its memory, its neighbours, its sensors and its clock.
 *
 * <p>Every call that remembers or shares something has a <em>name</em>. A node gets its own previous value, and its
 * neighbours' values, from where they used the same name inside the same enclosing calls. So Java's own {@code if},
 * loops and early returns are safe: a node that skips a call forgets that call's state, and drops out of its
 * neighbours' fields there.
 *
 * <p>Values must be immutable, not null, and compared by {@code equals}. Records are ideal.
 */
public final class Round {
    private final Device<?> device;
    private final Export previous;
    private final double elapsedSeconds;
    private final boolean wokenByNews;
    private @Nullable Object[] values;
    private Site scope;
    private Inbox domain;
    private boolean remembers = true;
    private boolean over;

    Round(Device<?> device, Inbox inbox, double elapsedSeconds, boolean wokenByNews) {
        this.device = device;
        this.previous = device.export();
        this.elapsedSeconds = elapsedSeconds;
        this.wokenByNews = wokenByNews;
        this.values = new Object[device.engine().layout().size()];
        this.scope = device.engine().layout().root();
        this.domain = inbox;
    }

    public NodeId self() {
        return previous.sender();
    }

    public <T> T sense(Sensor<T> sensor) {
        return device.read(sensor);
    }

    /** The time since this node's previous round; zero in its first. */
    public double elapsedSeconds() {
        return elapsedSeconds;
    }

    /** The usual time between rounds, when no news brings one forward. */
    public double periodSeconds() {
        return device.engine().periodSeconds();
    }

    /** Whether a change at a neighbour or a sensor, and not the passing of a period, started this round. */
    public boolean wokenByNews() {
        return wokenByNews;
    }

    /** The length of this node's longest link, or zero if it has none. */
    public double longestLink() {
        return domain.longestLink();
    }

    /**
     * State between rounds, which neighbours do not see ({@code rep} in Protelis, {@code old} in FCPP).
     *
     * @param update takes its own result of the last round, or {@code initial}
     */
    public <T> T repeat(String name, T initial, UnaryOperator<T> update) {
        Site site = enter(name, Site.Kind.REPEAT, update.getClass());
        return leave(site, update.apply(recall(site, initial)));
    }

    /**
     * State between rounds that neighbours see ({@code share} in Protelis, {@code nbr} with a function in FCPP). News
     * travels a hop a round.
     *
     * @param update takes its own result of the last round, or {@code initial}, and the neighbours' latest results
     */
    public <T> T share(String name, T initial, BiFunction<T, Field<T>, T> update) {
        Site site = enter(name, Site.Kind.SHARE, update.getClass());
        return leave(site, update.apply(recall(site, initial), new Field<>(this, site, domain)));
    }

    /** Like {@link #share(String, Object, BiFunction)}, but neighbours see only the {@code message} of the state. */
    public <S, M> S share(String name, S initial, Function<S, M> message, BiFunction<S, Field<M>, S> update) {
        Site site = enter(name, Site.Kind.REPEAT, update.getClass());
        Site sent = open("message", Site.Kind.SHARE, message.getClass());
        S state = update.apply(recall(site, initial), new Field<>(this, sent, domain));
        keep(sent, message.apply(state));
        return leave(site, state);
    }

    /** Tells the neighbours {@code value}, and returns what they last told ({@code nbr} in Protelis and FCPP). */
    public <T> Field<T> neighbors(String name, T value) {
        Site site = open(name, Site.Kind.NEIGHBORS, Round.class);
        keep(site, value);
        return new Field<>(this, site, domain);
    }

    /** Runs {@code body} with names of its own, so that a function with fixed names inside can be called twice. */
    public <T> T scope(String name, Supplier<T> body) {
        Site site = enter(name, Site.Kind.SCOPE, body.getClass());
        T result = body.get();
        leave(site, Boolean.TRUE);
        return result;
    }

    /**
     * Runs one of two arms, in which the node sees only the neighbours that took the same arm. A node that changes arms
     * starts afresh.
     */
    public <T> T branch(String name, boolean condition, Supplier<T> whenTrue, Supplier<T> whenFalse) {
        return divide(
                name,
                condition,
                whenTrue.getClass(),
                () -> condition ? scope("true", whenTrue) : scope("false", whenFalse));
    }

    /**
     * Runs {@code body} among the neighbours that have an equal {@code key}, such as a region's leader. A node whose
     * key changes starts afresh.
     */
    public <T> T partition(String name, Object key, Supplier<T> body) {
        return divide(name, key, body.getClass(), body);
    }

    private <T> T divide(String name, Object key, Class<?> code, Supplier<T> body) {
        Site site = enter(name, Site.Kind.BRANCH, code);
        Inbox outer = domain;
        boolean remembered = remembers;
        domain = outer.agreeing(site.slot, key);
        remembers = remembered && key.equals(previous.at(site.slot));
        T result = body.get();
        domain = outer;
        remembers = remembered;
        leave(site, key);
        return result;
    }

    private Site open(String name, Site.Kind kind, Class<?> code) {
        if (over) {
            throw new AlignmentException("\"" + name + "\" uses a round that is over. Do not keep a Round for later.");
        }
        Site site = scope.child(name, kind, code);
        if (site.slot >= values.length) {
            values = Arrays.copyOf(values, device.engine().layout().size());
        }
        if (values[site.slot] != null) {
            throw new AlignmentException("\"" + site + "\" is used twice in one round, so neighbours could not tell the"
                    + " two apart. Give each use its own name (in a loop, add the item to it), or its own"
                    + " round.scope(name, ...).");
        }
        return site;
    }

    private Site enter(String name, Site.Kind kind, Class<?> code) {
        scope = open(name, kind, code);
        return scope;
    }

    private <T> T leave(Site site, T value) {
        keep(site, value);
        scope = requireNonNull(site.parent);
        return value;
    }

    private void keep(Site site, @Nullable Object value) {
        if (value == null) {
            throw new NullPointerException("\"" + site + "\" is null. Use an Optional for a value that may be absent.");
        }
        values[site.slot] = value;
    }

    @SuppressWarnings("unchecked") // One piece of code fills a site, in every round.
    private <T> T recall(Site site, T initial) {
        Object last = remembers ? previous.at(site.slot) : null;
        return last == null ? initial : (T) last;
    }

    /** The neighbours over which a field may be read just now: inside a branch, those on that branch. */
    Inbox domainFor(Site site, Inbox madeIn) {
        if (over || !domain.isWithin(madeIn)) {
            throw escaped(site);
        }
        return domain;
    }

    private AlignmentException escaped(Site site) {
        return new AlignmentException("The field \"" + site + "\" is read outside the " + (over ? "round" : "branch")
                + " that made it, where the neighbours are not the same. Reduce it to a plain value first, with min,"
                + " sum or fold.");
    }

    Export finish() {
        over = true;
        return new Export(self(), values);
    }
}
