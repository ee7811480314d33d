// What a record keeps of a provider-backed resource. It holds no secret in clear.

import { Failure } from "../../model/failure.ts";
import { isObject, type Json, type JsonObject } from "../../model/json.ts";

const FORMAT = 1;

/** One call of a create, with as much of its reply as finishing that create needs. */
export interface JournalEntry {
  readonly action: string;
  readonly isWrite: boolean;
  /** When it was sent. */
  readonly at: number;
  /** Missing if no reply came, so that the call's outcome is unknown. */
  readonly reply?: {
    readonly status: number;
    readonly headers: Readonly<Record<string, string>>;
    readonly body: string;
  };
}

/** The calls of a create that has not ended: the reads before its first write, and each write that was not refused. */
export interface Journal {
  readonly calls: readonly JournalEntry[];
  /** The owner tag, if the first write carried it. */
  readonly ownerTag?: string;
  /** The arguments that the first write was made from, without their secrets. */
  readonly arguments?: JsonObject;
  /** Of the same, with their secrets. */
  readonly digest?: string;
}

/** Its names are part of the state's format. */
export interface PrivateState {
  /** The provider's state, with a digest in place of each secret. */
  readonly state?: JsonObject;
  readonly schemaVersion?: number;
  /** The provider's own data, in base64. */
  readonly private?: string;
  readonly journal?: Journal;
  /** The values of an update that began, and is not known to have ended. */
  readonly sent?: JsonObject;
  /** True if the reply to its create was lost, and no update has yet made sure that the rest of that create was done. */
  readonly isRecovered?: boolean;
  /** True once the provider has deleted it. Some types can still be read after that. */
  readonly isDeleted?: boolean;
  /** These two tell the deleted resource from a later one of its name. An earlier release stored neither. */
  readonly deletedAt?: number;
  readonly hadOwnerTag?: boolean;
}

export function privateStateOf(stored: Json | undefined): PrivateState {
  if (!isObject(stored)) return {};
  const { format, ...rest } = stored as JsonObject;
  if (format === FORMAT) return rest as PrivateState;
  throw new Failure({
    class: "permanent",
    message: `its record has private state of format ${format}, and this version of evenkeel reads format ${FORMAT}`,
    remedy: "Upgrade evenkeel.",
  });
}

export function storable(privateState: PrivateState): Json {
  return { format: FORMAT, ...privateState } as unknown as Json;
}
