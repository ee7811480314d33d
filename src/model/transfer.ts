import * as z from "zod";
import { formatTime } from "./duration.ts";
import { describeProblems } from "./outcome.ts";
import type { Problem } from "./step.ts";

// What a move between a state and an operator stores on each side. All of these names are part of the stored formats.

const transferSchema = z.object({
  id: z.string(),
  at: z.number(),
  destination: z.enum(["operator", "state"]),
  /** The two sides, as messages name them. */
  from: z.string(),
  to: z.string(),
  /** The stack id of the side that is an operator. */
  operator: z.string(),
  /** The namespace, in the cluster, of the manifests that name none. */
  namespace: z.string(),
});

/** One move of resources between a state and an operator. */
export type Transfer = z.infer<typeof transferSchema>;

export const sealSchema = z.object({
  /** The move that took its resources away. */
  left: transferSchema.optional(),
  /** True once the operator has reserved every address of that move. A record that it lacks after that was removed. */
  isReserved: z.boolean().optional(),
  /** The move whose import has begun, and has not ended. */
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

export function problemOfSeal({ left, isReserved, awaited, isUndoing }: Seal): Problem {
  if (isUndoing) return { cause: "the undoing of a move was interrupted", remedy: `Run ${UNDO} again.` };
  if (awaited)
    return {
      cause: `it waits for resources from ${awaited.from}`,
      remedy: `Run "evenkeel state import" again, or cancel the move with ${UNDO}.`,
    };
  if (!isReserved)
    return {
      cause: `a move to ${left?.to} has not ended`,
      remedy: `Run "evenkeel state import --cluster" again, or cancel the move with ${UNDO}.`,
    };
  return {
    cause: `its resources were moved to ${left?.to} at ${formatTime(left?.at ?? 0)}`,
    remedy: `Manage them there. Until the operator has begun to, ${UNDO} takes them back.`,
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
        remedy: 'If "evenkeel state import --cluster" was interrupted, run it again.',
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
