import { installProvider } from "../../stack/provider/install.ts";
import { providerOptionsOf } from "../../stack/settings.ts";
import { EXIT, type InstallOptions } from "../options.ts";
import { untilSignalled } from "../session.ts";
import { printJson, printLog, printResult, warningLines } from "../terminal.ts";

export function install(options: InstallOptions): Promise<number> {
  const { binary: named, cacheFolder } = providerOptionsOf({});
  return untilSignalled(options, async ({ signal }) => {
    const { version, path, isNew, verification } = await installProvider({
      ...options,
      cacheFolder,
      environment: process.env,
      signal,
      onStart: (tool) => printLog([`Getting the AWS provider with ${tool}. It takes 1.4 GB once it is unpacked.`]),
    });
    if (named !== undefined)
      printLog(warningLines([`EVENKEEL_AWS_PROVIDER is set, so evenkeel runs ${named} instead.`]));
    if (options.json) printJson({ version, path, alreadyInstalled: !isNew, verification });
    else if (isNew)
      printResult([`Installed the AWS provider ${version}${verification ? ` (${verification})` : ""}: ${path}`]);
    else printResult([`The AWS provider ${version} is already installed: ${path}`]);
    return EXIT.done;
  });
}
