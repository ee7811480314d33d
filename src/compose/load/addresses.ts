// Tells which rendered resources are of kinds that evenkeel serves, and gives those their addresses.

import type { Catalogue } from "../../manifests/catalogue.ts";
import { isNamespaced } from "../../manifests/envelope.ts";
import type { ManifestLoader } from "../../manifests/loader.ts";
import { recogniserOf } from "../../manifests/recognise.ts";
import { type Address, addressOf } from "../../model/address.ts";
import { objectNameOf } from "../identity/identity.ts";
import { nameOf } from "../identity/metadata.ts";
import type { RenderedResource } from "../render/rendering.ts";
import type { ComposedClaim } from "./composed-claim.ts";
import type { Served } from "./inputs.ts";
import { nameInAddress } from "./manifest.ts";

/** Enough of a rendered resource to tell its kind, and the address that it would have. */
export function headerOf({ claim }: ComposedClaim, { identity, object }: RenderedResource): object {
  const metadata = { name: nameInAddress(claim, identity, object), namespace: nameOf(object).namespace };
  return { apiVersion: object.apiVersion, kind: object.kind, metadata };
}

/** A resource that an operator has a record of, at an address in `operators`, is planned under that address. */
export function assignAddresses(
  claims: readonly ComposedClaim[],
  catalogue: Catalogue,
  loader: ManifestLoader,
  operators: ReadonlySet<Address>,
): void {
  const recognise = recogniserOf(catalogue);
  for (const claim of claims) {
    const served = new Map<string, Served>();
    for (const [id, resource] of claim.rendering.resources) {
      const header = headerOf(claim, resource);
      const what = recognise(header);
      if (!("dialect" in what)) continue;
      const { dialect } = what;
      const namespace = isNamespaced(dialect.family) ? (nameOf(header).namespace ?? loader.namespace) : undefined;
      const objectName = objectNameOf(resource.identity);
      const name = operators.has(addressOf(dialect.target, objectName, namespace)) ? objectName : nameOf(header).name;
      served.set(id, { address: addressOf(dialect.target, name, namespace), name, dialect });
    }
    claim.serve(served);
  }
}
