/** What it takes to run real agents apart from the machine's network, to disturb them and to time them. */
@NullMarked
package dev.orrery.bench.cluster.rig;

import org.jspecify.annotations.NullMarked;
