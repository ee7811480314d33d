import type { KeyRef } from "../../manifests/companions.ts";
import type { Address } from "../../model/address.ts";

export interface LeftState {
  readonly where: string;
  readonly state: string;
}

/** What Workspaces need of the front door that runs them. */
export interface WorkspaceHost {
  /** Where their private folders go. It is asked for only when one runs. */
  folder(): string;
  readonly pluginCache?: string;
  /** The tool to run, in place of the one on PATH. */
  readonly binary?: string;
  /** How many tools may run at once. */
  readonly concurrency: number;
  /** What the tool's environment starts from. */
  readonly environment: NodeJS.ProcessEnv;
  /** True if no real AWS credentials may reach the tool. */
  readonly sandboxed: boolean;
  /** Interrupts an apply. It aborts only when the process is to end, which a reload of the manifests is not. */
  readonly signal: AbortSignal;
  secret(ref: KeyRef): string | undefined;
  /** Puts a state where it will outlast its record, and says where that is. */
  keep(address: Address, state: string): Promise<string>;
  /** The latest state that was kept for this address. */
  findKept?(address: Address): Promise<LeftState | undefined>;
  /** Drops one, once a record holds it again. */
  dropKept?(where: string): Promise<void>;
}
