// The engine's remedies that name flags, commands and annotations. `situations.ts` has those that a front door can replace.

import type { Address } from "./address.ts";
import { byCommand, forget, worded } from "./wording.ts";

/** `by` says how the adoption was asked for. */
export function toAdoptOrCreate(
  address: Address,
  by: { readonly annotation: boolean; readonly flag?: boolean },
): string {
  const withdraw = [
    ...(by.annotation ? ["remove the annotation evenkeel.dev/adopt"] : []),
    ...(by.flag ? [`apply with no --adopt that matches ${address}`] : []),
  ];
  return `To adopt it, set the annotation crossplane.io/external-name to its id. To create a new one, ${withdraw.join(" and ")}.`;
}

export function toRemoveProtected(): string {
  return worded({
    cli: "Put its manifest back without that, and apply it, before removing it.",
    cluster: "Lift that, and the deletion goes on.",
  });
}

/** For a part that stays because its parent cannot be removed. */
export function toRemovePart(): string {
  return `Fix that, or ${byCommand({ cli: "destroy this one by its own address", cluster: forget("it") })}.`;
}

/** For a removal that waits because the failed create of `other` may be its rename. */
export function toMoveOrRemove(address: Address, other: Address): string {
  const parties = `${address} ${other}`;
  const move = byCommand({
    cli: `run "evenkeel move ${parties}"`,
    cluster: `run "evenkeel move --cluster ${parties}"`,
  });
  const destroy = byCommand({ cli: `run "evenkeel destroy ${address}"`, cluster: "delete it" });
  return `If it is, ${move}. If not, fix that one, or ${destroy}.`;
}

export function toRestoreRegion(address: Address): string {
  const remake = byCommand({
    cli: `first destroy or forget ${address}`,
    cluster: "delete this object and make a new one",
  });
  return `Nothing moves between regions. Put the region back, or ${remake}.`;
}

export function toRestoreAccount(address: Address): string {
  const separate = byCommand({ cli: "give this run its own --state", cluster: forget(address) });
  return `Use the credentials and endpoint that it was made with, or ${separate}.`;
}

/** For a create that no read has confirmed. */
export function toDeleteUnconfirmed(address: Address): string {
  return `To delete it, ${byCommand({ cli: `run "evenkeel destroy ${address}"`, cluster: "delete this object" })}.`;
}

export function toForgetIfGone(address: Address): string {
  return `If it is gone, ${byCommand({ cli: `run "evenkeel forget ${address}"`, cluster: forget(address) })}.`;
}
