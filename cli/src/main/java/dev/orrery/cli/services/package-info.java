/** What a daemon does beside gossip: reporting facts, collecting attributes and running its operator's commands. */
@NullMarked
package dev.orrery.cli.services;

import org.jspecify.annotations.NullMarked;
