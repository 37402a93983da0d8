import { run } from './run';

// Whatever ends the process before `run` has said otherwise is a failure.
process.exitCode = 2;
void run(process.argv.slice(2)).then((status) => process.exit(status));
