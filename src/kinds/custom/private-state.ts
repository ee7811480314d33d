import { isObject, type Json, type JsonObject } from "../../model/json.ts";

/** What is stored between passes. Its names are part of the state's format. */
export type PrivateState = {
  /** By name, a salted digest of each write-only field as it was last sent. */
  readonly hashes?: JsonObject;
  /** Until this time a read may still miss the new resource, although an earlier one has found it. */
  readonly shownBy?: number;
};

export const privateStateOf = (stored: Json | undefined): PrivateState => (isObject(stored) ? stored : {});
