import manifest from "../../package.json" with { type: "json" };

// Scripts ask this at every run, so it is answered before anything else is loaded. The console ignores a closed pipe.
if (process.argv.length === 3 && process.argv[2] === "--version") console.log(manifest.version);
else await import("./command-line.ts");
