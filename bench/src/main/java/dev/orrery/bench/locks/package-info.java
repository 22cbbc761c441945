/** Orrery's locks beside etcd's. */
@NullMarked
package dev.orrery.bench.locks;

import org.jspecify.annotations.NullMarked;
