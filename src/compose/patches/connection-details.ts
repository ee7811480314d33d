// Connection details are checked, but not computed: no plan depends on them.

import type { Fields } from "./fields.ts";
import { PATCH_FIELDS, type Routes, readPatch } from "./read-patch.ts";

const SOURCES: Readonly<Record<string, string>> = {
  FromConnectionSecretKey: "fromConnectionSecretKey",
  FromFieldPath: "fromFieldPath",
  FromValue: "value",
};

const SECRET_ROUTES: Routes = {
  FromCompositeFieldPath: ["composite", "composed"],
  CombineFromComposite: ["composite", "composed"],
};

export function checkConnectionDetail(fields: Fields): void {
  fields.only(["name", "type", ...Object.values(SOURCES)]);
  for (const key of ["name", ...Object.values(SOURCES)]) fields.text(key);
  const type = fields.choice("type", Object.keys(SOURCES));
  // The Resources mode infers the type and the name.
  if (fields.form === "legacy") return;
  fields.require("type").requireFilled("name");
  const source = type === undefined ? undefined : SOURCES[type];
  if (source !== undefined) fields.require(source);
}

/** The function's `writeConnectionSecretToRef`. */
export function checkSecretReference(fields: Fields): void {
  fields.only(["name", "namespace", "patches"]);
  fields.text("name");
  fields.text("namespace");
  for (const patch of fields.list("patches")) readPatch(patch.only(["type", ...PATCH_FIELDS]), SECRET_ROUTES);
}
