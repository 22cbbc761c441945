/** What features are built on, whichever overlay is below: broadcasts, requests to one host, replicated maps and durable logs. */
@NullMarked
package dev.orrery.protocol.services;

import org.jspecify.annotations.NullMarked;
