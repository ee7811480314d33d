import { requestOf } from "../../stack/request.ts";
import { execute } from "../execute.ts";
import { readResources } from "../input.ts";
import type { Options } from "../options.ts";
import { writing } from "../session.ts";

export async function applyFiles(options: Options): Promise<number> {
  const { resources, configSources, exports } = await readResources(options);
  return writing(options, configSources, async (session) =>
    execute(session, { ...(await requestOf(resources, session.store, options)), exports }, "settled"),
  );
}
