import type { KeyRef } from "../../manifests/config-sources.ts";
import type { Address } from "../../model/address.ts";
import type { Machine } from "./machine.ts";
import type { NotedVersion, StateVersion } from "./state/state-version.ts";

/** A state that an earlier record of the same address left behind. */
export interface LeftState {
  readonly where: string;
  readonly state: string;
}

/** The latest version of each state, noted outside the records, so that a restored record is known to be out of date. */
export interface StateVersions {
  /** Those noted for this address, or for this digest of a lineage. */
  find(address: Address, lineage: string): readonly NotedVersion[];
  /** `isInRecord` is false for a state that a backend holds. */
  note(address: Address, version: StateVersion, isInRecord: boolean): void;
}

/** What Workspaces need from the command or the operator that runs them. */
export interface WorkspaceHost {
  /** Where their private folders go. It is asked for only when one runs. */
  folder(): string;
  readonly pluginCache?: string;
  /** The OpenTofu or Terraform binary, in place of the one on PATH. */
  readonly binary?: string;
  /** How many OpenTofu processes may run at once. */
  readonly concurrency: number;
  /** In milliseconds: the deadline of every child process, in place of the defaults. */
  readonly timeout?: number;
  /** The operator has none: it compares a record with its object's annotation before the Workspace runs. */
  readonly versions?: StateVersions;
  /** What OpenTofu's environment starts from. */
  readonly environment: NodeJS.ProcessEnv;
  /** True if no real AWS credentials may reach OpenTofu. */
  readonly sandboxed: boolean;
  /** Interrupts an apply. It aborts only when the process is to end, which a reload of the manifests is not. */
  readonly signal: AbortSignal;
  /** By default, this one. */
  readonly machine?: Machine;
  secret(ref: KeyRef): string | undefined;
  /** Puts a state where it will outlast its record, and says where that is. */
  keep(address: Address, state: string): Promise<string>;
  /** The latest state that was kept for this address. */
  findKept?(address: Address): Promise<LeftState | undefined>;
  /** Deletes a kept state, once a record holds it again. */
  dropKept?(where: string): Promise<void>;
}
