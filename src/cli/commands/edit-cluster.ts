import { resolveAddress, resolvePatterns } from "../../model/address.ts";
import { abridged } from "../../model/collections.ts";
import { forgetInCluster, moveInCluster } from "../../operator/store/edit-records.ts";
import { withOperator } from "../cluster.ts";
import { EXIT, type Options } from "../options.ts";
import { warnOfUnmatched } from "../unmatched-patterns.ts";
import { fullAddress, printForgotten, printMoved } from "./edit-state.ts";

export function forgetResources(patterns: readonly string[], options: Options): Promise<number> {
  return withOperator(options, async ({ name, editor, findObject }) => {
    const all = await editor.list();
    const known = all.map(({ address }) => address);
    const named = resolvePatterns(patterns, known, `among the records of ${name}`);
    warnOfUnmatched(patterns, known);
    const records = all.filter(({ address }) => named.has(address));
    const { notes, held } = await forgetInCluster(editor, findObject, records);
    const advice = `The operator holds the object of ${abridged(held)} until you delete it, which changes nothing in AWS.`;
    printForgotten(notes, options, held.length > 0 ? [advice] : []);
    return EXIT.done;
  });
}

export function moveResource(oldText: string, wanted: string, options: Options): Promise<number> {
  return withOperator(options, async ({ name, editor, findObject }) => {
    const all = await editor.list();
    const known = all.map(({ address }) => address);
    const from = resolveAddress(oldText, known, `among the records of ${name}`);
    for (const old of all.filter(({ address }) => address === from)) {
      const to = fullAddress(wanted, from, old.manifest.metadata.namespace);
      const isHeld = await moveInCluster(editor, findObject, all, old, to);
      printMoved(
        from,
        to,
        options,
        isHeld ? ["Apply the new object. Deleting the old one changes nothing in AWS."] : [],
      );
    }
    return EXIT.done;
  });
}
