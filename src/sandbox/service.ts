import type { SchemaRegistry } from "./cloudcontrol/schemas/registry.ts";
import type { Principal } from "./iam/principal.ts";
import type { Quirks } from "./quirks.ts";
import type { RateLimit, RateLimiter } from "./rate-limits.ts";
import type { Moment, RegionView } from "./region-view.ts";

/** All that an operation may know and touch. */
export interface Context extends RegionView {
  readonly quirks: Quirks;
  readonly schemas: SchemaRegistry;
  /** For an operation that calls another service. Undefined when there are no rates. */
  readonly rateLimiter: RateLimiter | undefined;
  /** Whom a Cloud Control handler acts as. Undefined when no policy restricts it. */
  readonly principal?: Principal;
  /** Defers a change until the call has succeeded, so that a refused or ignored call leaves no trace. */
  onSuccess(change: () => void): void;
}

export interface Operation {
  write: boolean;
  rate?: RateLimit;
  /** Returns the reply in wire form, or throws an AwsError. */
  run(input: Record<string, unknown>, context: Context): object;
}

/** A service's operations, by action name. */
export type Service = Readonly<Record<string, Operation>>;

/** The same call, made in another region. */
export function inRegion(context: Context, region: string): Context {
  return { ...context, region };
}

/** The instant at which something that takes real AWS this long will end. */
export function after(moment: Moment, milliseconds: number): number {
  return moment.now + moment.scaled(milliseconds);
}
