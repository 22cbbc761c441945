/** What the values share with the SQL engine. It is not for users. */
@NullMarked
package dev.orrery.api.internal;

import org.jspecify.annotations.NullMarked;
