package dev.orrery.coordination.polls;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Time;
import dev.orrery.protocol.Impostor;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.services.Audience;
import dev.orrery.protocol.services.Services;
import dev.orrery.protocol.transport.Priority;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/** Has a running node say of one vote or barrier what no honest one would. It is in this package to reach the ballots. */
public final class Forger {
    private static final long HOUR_MILLIS = 3_600_000;

    private final Services services;
    private final PollId subject;
    private final long count;
    private final List<RoundPart> lies = new ArrayList<>();

    /** @param count 0 for a vote */
    public Forger(Node node, String name, long count) {
        this.services = node.services();
        this.subject = new PollId(count > 0, name);
        this.count = count;
    }

    /** Under its own certificate, whoever's name it is. */
    public Forger ballot(long generation, String host, String party, String choice, long weight) {
        return add(
                generation,
                0,
                HOUR_MILLIS,
                new Ballot(host, party, choice, weight).signed(services.signer(), subject, generation));
    }

    /** Takes the ballots that others really cast in one generation, and says that they were cast so in another. */
    public Forger recast(long from, long to, UnaryOperator<String> choice) {
        ByteWriter question = new ByteWriter();
        subject.write(question);
        services.broadcast()
                .ask(
                        Audience.EVERYONE,
                        "collect ballots",
                        question.varint(from).toByteArray(),
                        responses -> responses.replies().values().stream()
                                .flatMap(reply ->
                                        RoundPart.readAll(
                                                new ByteReader(reply),
                                                services.scheduler().now())
                                                .stream())
                                .filter(part -> part.generation() == from)
                                .flatMap(part -> part.ballots().stream())
                                .forEach(real -> add(
                                        to,
                                        0,
                                        HOUR_MILLIS,
                                        new Ballot(
                                                real.host(),
                                                real.party(),
                                                choice.apply(real.choice()),
                                                real.weight(),
                                                real.proof()))));
        return this;
    }

    /** With its own genuine ballot, so that there is something to believe. */
    public Forger claim(long voters, long millisLeft) {
        return add(
                1,
                voters,
                millisLeft,
                new Ballot(services.membership().self(), "", "", 1).signed(services.signer(), subject, 1));
    }

    public Forger expired(long generation) {
        return add(generation, 0, -1, new Ballot(services.membership().self(), "", "x", 1));
    }

    /** Gives its lies, and nothing else, to whoever asks what it holds. */
    public Forger reportToCollectors() {
        services.broadcast()
                .respond(
                        "collect ballots",
                        (sender, in) -> RoundPart.write(
                                        lies,
                                        new ByteWriter(),
                                        services.scheduler().now())
                                .toByteArray());
        return this;
    }

    public Forger copyTo(String backup) {
        services.messenger()
                .deliver(
                        backup,
                        "copy ballots",
                        RoundPart.write(
                                        lies,
                                        new ByteWriter()
                                                .fixed64(1)
                                                .fixed64(services.membership().run()),
                                        services.scheduler().now())
                                .toByteArray(),
                        Priority.BULK,
                        Time.NEVER);
        return this;
    }

    /** Sends each ballot to the hub, in a message that bears the name of the ballot's host. */
    public Forger submitAll(Node node) {
        for (RoundPart lie : lies) {
            Ballot ballot = lie.ballots().get(0);
            byte[] request = new BallotRequest(
                            subject, lie.generation(), 0, 0, count, HOUR_MILLIS, 0, ballot, List.of())
                    .encode(services.scheduler().now());
            new Impostor(node, ballot.host()).call(services.membership().hub(), BallotRequest.METHOD, request);
            submit(request);
        }
        return this;
    }

    /** Sends the hub a copy of this host's first request, which named no generation, as a slow link or a relay could. */
    public void repeatFirstRequest(String choice) {
        Ballot ballot = new Ballot(services.membership().self(), "", choice, 1);
        BallotRequest request = new BallotRequest(subject, 0, 0, 0, count, HOUR_MILLIS, 0, ballot, List.of());
        submit(request.encode(services.scheduler().now()));
    }

    /** Tells a waiter that the barrier is full, in its own name and in the hub's. */
    public void release(Node node, String waiter) {
        ByteWriter out = new ByteWriter().fixed64(services.membership().run());
        new RoundPart(
                        subject,
                        1,
                        count,
                        count,
                        services.scheduler().now(),
                        new Deadline(services.scheduler().now() + HOUR_MILLIS, true),
                        List.of())
                .write(out, services.scheduler().now());
        for (String alias :
                List.of(services.membership().self(), services.membership().hub())) {
            new Impostor(node, alias).ask(waiter, BallotRequest.RELEASE_TOPIC, out.toByteArray());
        }
    }

    private void submit(byte[] request) {
        services.rpc()
                .call(BallotRequest.METHOD, () -> request)
                .sendTo(services.membership().hub())
                .cancel();
    }

    private Forger add(long generation, long voters, long millisLeft, Ballot ballot) {
        Deadline deadline = new Deadline(services.scheduler().now() + millisLeft, true);
        lies.add(new RoundPart(subject, generation, count, voters, Time.NEVER, deadline, List.of(ballot)));
        return this;
    }
}
