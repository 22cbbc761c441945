/** What a daemon does besides gossip: reporting facts, collecting attributes, and running hooks and handlers. */
@NullMarked
package dev.orrery.daemon.services;

import org.jspecify.annotations.NullMarked;
