import { type Address, spellingsOf } from "../../model/address.ts";
import { append } from "../../model/collections.ts";
import type { Job } from "../graph/job.ts";
import { approvalDigestOf, type Consent, isApprovalOf } from "./consent.ts";
import type { Diff } from "./diff.ts";

/** Digests by address. An address may be in a short form. */
export type GivenApprovals = ReadonlyMap<string, string | readonly string[]>;

/** An approval that consents to nothing in this run. Programs depend on these names. */
export interface UnusedApproval {
  /** As it was given. */
  readonly address: string;
  readonly digest: string;
  readonly reason: string;
}

interface Approval {
  readonly address: string;
  readonly digest: string;
  isUsed?: boolean;
  /** Why the last read had no use for it. */
  reason?: string;
}

export function describeUnusedApproval({ address, digest, reason }: UnusedApproval): string {
  return `the approval ${address}=${digest} has no effect: ${reason}.`;
}

/** The approvals that are given outside the manifests, and what became of each. */
export class Approvals {
  #bySpelling = new Map<string, Approval[]>();

  constructor(given?: GivenApprovals) {
    this.replace(given);
  }

  /** Keeps what is known of the approvals that stay. */
  replace(given: GivenApprovals = new Map()): void {
    const before = this.#bySpelling;
    this.#bySpelling = new Map();
    for (const [address, digests] of given) {
      const spelling = address.toLowerCase();
      for (const digest of new Set([digests].flat())) {
        const known = before.get(spelling)?.find((one) => one.digest === digest);
        append(this.#bySpelling, spelling, known ?? { address, digest });
      }
    }
  }

  /** Adds the digests, with that of the annotation. They are looked up at each use, since a watch may be given others. */
  consentOf(job: Job, rest: Omit<Consent, "digests" | "onDiff">): Consent {
    const given = (): Approval[] => this.#givenForJob(job);
    return {
      ...rest,
      get digests(): string[] {
        return [...given().map(({ digest }) => digest), ...(job.approve ? [job.approve] : [])];
      },
      onDiff: (diff) => this.#noteDiff(job, diff),
    };
  }

  #noteDiff(job: Job, diff: Diff): void {
    for (const approval of this.#givenForJob(job)) {
      const digest = approvalDigestOf(diff);
      approval.isUsed ||= isApprovalOf(approval.digest, diff);
      if (digest !== undefined) approval.reason = `what ${job.address} would lose now has the digest ${digest}`;
      // A resource that is blocked or busy may have a loss that does not show yet.
      else if (diff.action !== "blocked" && diff.waitingFor === undefined)
        approval.reason ??= `${job.address} loses no data`;
    }
  }

  /** `addresses` are those that the run works on. */
  unused(addresses: readonly Address[], leftAlone: readonly Address[]): UnusedApproval[] {
    const [named, unpruned] = [new Set(this.#givenFor(addresses)), new Set(this.#givenFor(leftAlone))];
    return [...this.#bySpelling.values()].flat().flatMap((approval) => {
      const { address, digest, isUsed } = approval;
      const absence = unpruned.has(approval)
        ? "that resource is removed only with --prune"
        : "this run has no resource at that address";
      const reason = named.has(approval) ? approval.reason : absence;
      return isUsed || reason === undefined ? [] : { address, digest, reason };
    });
  }

  /** A digest fits only one loss, so a short form that could mean several resources is given to them all. */
  #givenForJob({ address, successor }: Job): Approval[] {
    return this.#givenFor(successor === undefined ? [address] : [address, successor]);
  }

  #givenFor(addresses: readonly Address[]): Approval[] {
    if (this.#bySpelling.size === 0) return [];
    return [...new Set(addresses.flatMap(spellingsOf))].flatMap((spelling) => this.#bySpelling.get(spelling) ?? []);
  }
}
