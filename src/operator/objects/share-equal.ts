type Container = Record<string, unknown>;

const isContainer = (value: unknown): value is Container =>
  Array.isArray(value) ||
  (typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype);

/**
 * Saves memory by replacing each part of `value` with the same part of `like`, where the two are equal. Returns `like` if
 * all of it is. Neither may be changed afterwards.
 */
export function shareEqual<T>(value: T, like: unknown): T {
  // Equal strings may be two copies.
  if (Object.is(value, like)) return like as T;
  if (!isContainer(value) || !isContainer(like) || Object.isFrozen(value)) return value;
  const [keys, others] = [Reflect.ownKeys(value) as string[], Reflect.ownKeys(like)];
  let isEqual = keys.length === others.length && Array.isArray(value) === Array.isArray(like);
  for (const [at, key] of keys.entries()) {
    const member = Object.hasOwn(like, key) ? shareEqual(value[key], like[key]) : value[key];
    const isShared = Object.hasOwn(like, key) && Object.is(member, like[key]);
    if (isShared) (value as Container)[key] = member;
    isEqual &&= isShared && key === others[at];
  }
  return isEqual ? (like as T) : value;
}

/** Shares the equal parts of each value with the one before it of the same sort, since neighbours tend to be alike. */
export class Sharer {
  readonly #last = new Map<unknown, unknown>();

  share<T>(sort: unknown, value: T): T {
    const shared = shareEqual(value, this.#last.get(sort));
    this.#last.set(sort, shared);
    return shared;
  }
}
