package dev.orrery.coordination.topics;

import dev.orrery.api.Message;

/** Takes a topic's messages: each at most once, and those that one host sends to one audience in their order. */
public interface Subscriber {
    void received(Message message);

    /** That many of a publisher's messages will not come, because this host could not be reached. */
    void lost(String publisher, long messages);
}
