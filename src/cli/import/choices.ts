import { IMPORTERS } from "../../kinds/generated/importers.ts";

const choices = IMPORTERS.map(({ argument }) => argument);

/** What `evenkeel import` takes, in words. */
export const IMPORT_CHOICES = `${choices.slice(0, -1).join(", ")}, or ${choices.at(-1)}`;
