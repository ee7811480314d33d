import { errorOf } from "../../engine/graph/locator.ts";
import { providerFactsOf } from "../../kinds/catalogue/provider-facts.ts";
import { abridged } from "../../model/collections.ts";
import { Failure } from "../../model/failure.ts";
import type { ResourceRecord } from "../../model/record.ts";
import type { Resource } from "../../model/resource.ts";
import { providerOptionsOf, type Settings } from "../settings.ts";

/** Says once, before anything is read or written, what each provider-backed resource of the run would be blocked by. */
export async function requireProvider(
  options: Settings,
  declared: readonly Resource[],
  removed: readonly ResourceRecord[],
): Promise<void> {
  if (options.sandbox) return;
  const active = [...declared, ...removed.filter(({ external }) => external)].filter(
    ({ policies }) => !policies.paused,
  );
  const kinds = [...(await providerFactsOf(active)).keys()];
  if (kinds.length === 0) return;
  const { checkProvider } = await import("../../kinds/provider/process/aws-provider.ts");
  await checkProvider(providerOptionsOf(options)).catch((error: unknown) => {
    if (!(error instanceof Failure)) throw error;
    throw errorOf({
      ...error.details,
      message: `Cannot manage ${abridged(kinds)}: ${error.message}. Nothing was done.`,
    });
  });
}
