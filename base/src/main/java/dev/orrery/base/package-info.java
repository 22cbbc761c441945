/** Small things that every module needs: bytes, names, time, the scheduler, token buckets and bounded maps. */
@NullMarked
package dev.orrery.base;

import org.jspecify.annotations.NullMarked;
