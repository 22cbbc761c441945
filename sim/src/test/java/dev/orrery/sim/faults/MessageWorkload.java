package dev.orrery.sim.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.api.Delivery;
import dev.orrery.api.Message;
import dev.orrery.coordination.topics.Subscriber;
import dev.orrery.protocol.overlay.Headcount;
import dev.orrery.protocol.services.Audience;
import dev.orrery.protocol.services.Registration;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Publishes numbered messages to one topic. A subscriber must get each run's messages in order and at most once, and be
 * told of those that it missed since it was ready, no later than with the next that it gets.
 */
final class MessageWorkload implements Workload {
    static final String TOPIC = "news";

    /** The messages of one run of one host. */
    private static final class Source {
        final int id;
        final String host;
        final Set<Integer> heard = new HashSet<>();

        /** Those whose publisher was told that they had failed, and that nobody is owed. */
        final Set<Integer> refused = new HashSet<>();

        final List<Integer> publications = new ArrayList<>();
        int sent;

        /** Whether it last published while some host was unknown to it, as after losing its disk. */
        boolean unaware;

        Source(int id, String host) {
            this.id = id;
            this.host = host;
        }
    }

    private record Receipt(Subscription subscription, Source source, int number) {}

    private final RunContext context;
    private final List<Source> sources = new ArrayList<>();
    private final Map<SimulatedHost, Source> publishers = new HashMap<>();
    private final Map<String, Subscription> subscriptions = new HashMap<>();
    private final Set<SimulatedHost> left = new HashSet<>();
    private final List<Receipt> receipts = new ArrayList<>();

    /** A corrupted row can hide a subscriber from a publisher, who then has nothing to follow up. */
    private boolean corrupted;

    MessageWorkload(RunContext context) {
        this.context = context;
    }

    @Override
    public void begin() {
        context.cluster.running().stream()
                .filter(host -> context.isWatched(host) && context.random.nextBoolean())
                .forEach(this::subscribe);
    }

    @Override
    public void corrupted() {
        corrupted = true;
    }

    @Override
    public void leaving(SimulatedHost host) {
        left.add(host);
    }

    @Override
    public void started(SimulatedHost host) {
        left.remove(host);
        publishers.remove(host);
        subscriptions.remove(host.name());
    }

    @Override
    public void act(SimulatedHost host) {
        if (context.random.nextInt(4) > 0) {
            context.submit(host, "publish", publish(host, 1 + context.random.nextInt(3)), delivery -> {});
        } else if (!subscriptions.containsKey(host.name())) {
            subscribe(host);
        } else if (context.random.nextBoolean()) {
            context.note(host + ": unsubscribe");
            host.node();
            subscriptions.remove(host.name()).watch.cancel();
        }
    }

    @Override
    public void verify(List<SimulatedHost> group) {
        sources.forEach(source -> source.publications.forEach(
                last -> context.counts.count(Check.MESSAGE_IN_ORDER, source.heard.contains(last))));
        for (SimulatedHost host : group) {
            Subscription subscription = subscriptions.get(host.name());
            if (subscription != null && !subscription.unaware && !corrupted) {
                group.stream()
                        .map(publishers::get)
                        .filter(source -> source != null && !source.unaware)
                        .forEach(subscription::requireNoSilentTail);
            }
        }
        Delivery delivery = context.cluster.await(publish(context.any(group), 1));
        Set<String> subscribed = group.stream()
                .map(SimulatedHost::name)
                .filter(subscriptions::containsKey)
                .collect(Collectors.toSet());
        context.require(
                subscribed.equals(Set.copyOf(delivery.receivers())),
                () -> "a message at rest was for " + subscribed + ", but has " + delivery);
        for (Receipt receipt : receipts) {
            Subscription subscription = receipt.subscription;
            if (group.contains(subscription.host) && subscription.equals(subscriptions.get(subscription.host.name()))) {
                context.require(
                        subscription.got.contains(receipt.source.id + " " + receipt.number),
                        () -> "a message is lost: a receipt says that " + subscription.host + " has number "
                                + receipt.number + " from " + receipt.source.host);
            }
        }
    }

    /** Whether some host is unknown to this one, as after it has lost its disk. */
    private boolean knowsTooFew(SimulatedHost host) {
        Headcount known = host.peek().headcount();
        return known.alive() + known.failed() < context.cluster.hosts().size() - left.size();
    }

    private void subscribe(SimulatedHost host) {
        context.note(host + ": subscribe");
        Subscription subscription = new Subscription(host);
        subscription.watch = context.at(host).subscribers().subscribe(TOPIC, subscription, subscription::ready);
        subscriptions.put(host.name(), subscription);
    }

    private CompletableFuture<Delivery> publish(SimulatedHost host, int messages) {
        Source source = publishers.computeIfAbsent(host, unused -> {
            sources.add(new Source(sources.size(), host.name()));
            return sources.get(sources.size() - 1);
        });
        List<byte[]> texts = IntStream.range(source.sent, source.sent + messages)
                .mapToObj(number -> (source.id + " " + number).getBytes(UTF_8))
                .toList();
        Map<String, Subscription> audience = Map.copyOf(subscriptions);
        CompletableFuture<Delivery> request = context.at(host).publisher().publish(TOPIC, texts, Audience.EVERYONE);
        source.sent += messages;
        int last = source.sent - 1;
        source.publications.add(last);
        source.unaware = knowsTooFew(host);
        request.whenComplete((delivery, error) -> {
            if (error != null) {
                IntStream.rangeClosed(last - messages + 1, last).forEach(source.refused::add);
            }
        });
        return request.thenApply(delivery -> {
            delivery.receivers().stream()
                    .filter(audience::containsKey)
                    .forEach(name -> receipts.add(new Receipt(audience.get(name), source, last)));
            return delivery;
        });
    }

    private final class Subscription implements Subscriber {
        final SimulatedHost host;
        final Set<String> got = new HashSet<>();
        Registration watch;

        private final Map<Source, Integer> latest = new HashMap<>();

        /** By publisher, the losses that it has been told of and that no gap has yet used up. */
        private final Map<String, Long> told = new HashMap<>();

        /** How many messages each source had sent when this became ready; null until then. */
        private Map<Source, Integer> sentBefore;

        /** Whether its announcement may have missed hosts that it did not know of. */
        boolean unaware;

        Subscription(SimulatedHost host) {
            this.host = host;
        }

        void ready() {
            unaware = !host.isRunning() || knowsTooFew(host);
            sentBefore = new HashMap<>();
            sources.forEach(source -> sentBefore.put(source, source.sent));
        }

        @Override
        public void received(Message message) {
            String[] words = message.text().split(" ", -1);
            Source source = sources.get(Integer.parseInt(words[0]));
            int number = Integer.parseInt(words[1]);
            int previous = latest.getOrDefault(source, -1);
            String what = host + " got number " + number + " from " + message.publisher() + " after " + previous;
            context.require(got.add(message.text()), () -> "a message came twice: " + what);
            context.require(number > previous, () -> "a message is out of order: " + what);
            context.require(source.host.equals(message.publisher()), () -> "a publisher is wrong: " + what);
            long left = told.merge(source.host, -missedBefore(source, number), Long::sum);
            context.require(left >= 0, () -> "a gap is not reported: " + what);
            latest.put(source, number);
            source.heard.add(number);
        }

        @Override
        public void lost(String publisher, long messages) {
            told.merge(publisher, messages, Long::sum);
        }

        void requireNoSilentTail(Source source) {
            long missed = missedBefore(source, source.sent);
            context.require(
                    told.getOrDefault(source.host, 0L) >= missed,
                    () -> "a gap is not reported: " + host + " lacks the last " + missed + " from " + source.host);
        }

        private long missedBefore(Source source, int number) {
            int first = sentBefore == null ? number : sentBefore.getOrDefault(source, 0);
            return IntStream.range(latest.getOrDefault(source, first - 1) + 1, number)
                    .filter(missed -> !source.refused.contains(missed))
                    .count();
        }
    }
}
