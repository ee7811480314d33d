import * as z from "zod";
import { formatTime } from "./duration.ts";
import { describeProblems } from "./outcome.ts";
import type { Problem } from "./step.ts";

// What a move between a state and an operator stores on each side. All of these names are part of the stored formats.

export const transferSchema = z.object({
  id: z.string(),
  at: z.number(),
  destination: z.enum(["operator", "state"]),
  /** The two sides, as messages name them. */
  from: z.string(),
  to: z.string(),
  /** The stack id of the side that is an operator. */
  operator: z.string(),
  /** The namespace, in the cluster, of the manifests that name none. */
  namespace: z.string().optional(),
});

/** One move of resources between a state and an operator. */
export type Transfer = z.infer<typeof transferSchema>;

export const sealSchema = z.object({
  /** The move that took its resources away. */
  left: transferSchema.optional(),
  /** The move whose import it waits for. */
  awaited: transferSchema.optional(),
  /** True while the awaited move is being undone. */
  isUndoing: z.boolean().optional(),
});

/** Why a whole state cannot be planned or applied. */
export type Seal = z.infer<typeof sealSchema>;

export const fenceSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("moved"), transfer: transferSchema }),
  z.object({ type: z.literal("awaited"), transfer: transferSchema }),
  /** `forget` or `move` has begun. */
  z.object({ type: z.literal("leaving"), successor: z.string().optional() }),
  /** It holds only the object with this uid, and goes with it. */
  z.object({ type: z.literal("forgotten"), uid: z.string().optional(), successor: z.string().optional() }),
]);

/** Why the operator must not act on one record. It holds the record's object, and deleting that deletes nothing. */
export type Fence = z.infer<typeof fenceSchema>;

const UNDO = '"evenkeel state undo-move"';

export function problemOfSeal({ left, awaited, isUndoing }: Seal): Problem {
  if (isUndoing) return { cause: "the undoing of a move was interrupted", remedy: `Run ${UNDO} again.` };
  if (awaited)
    return {
      cause: `it waits for resources from ${awaited.from}`,
      remedy: `Finish the move with "evenkeel state import", or cancel it with ${UNDO}.`,
    };
  return {
    cause: `its resources were moved to ${left?.to} at ${formatTime(left?.at ?? 0)}`,
    remedy: `Manage them there. If they were never imported, ${UNDO} takes them back.`,
  };
}

export function problemOfFence(address: string, fence: Fence): Problem {
  const harmless = "Deleting this object changes nothing in AWS.";
  switch (fence.type) {
    case "moved":
      return {
        cause: `its resource was moved to ${fence.transfer.to} at ${formatTime(fence.transfer.at)}`,
        remedy: harmless,
      };
    case "awaited":
      return {
        cause: `it waits for its record from ${fence.transfer.from}`,
        remedy: 'Finish the move with "evenkeel state import --cluster".',
      };
    case "leaving": {
      const command = fence.successor ? `move --cluster ${address} ${fence.successor}` : `forget --cluster ${address}`;
      return { cause: `"evenkeel ${command}" has not ended`, remedy: "If it was interrupted, run it again." };
    }
    case "forgotten":
      return fence.successor
        ? { cause: `its resource was moved to ${fence.successor}`, remedy: harmless }
        : { cause: "its record was forgotten", remedy: `${harmless} To start afresh, delete it and apply it again.` };
  }
}

export function describeFence(address: string, fence: Fence): string {
  return describeProblems([problemOfFence(address, fence)]);
}
