import { check as runCheck } from '../run/check';
import type { Invocation } from './arguments';
import { checkRequest } from './check-request';
import type { CommandOutcome } from './outcome';
import { printCheck } from './print-report';

export async function check(invocation: Invocation): Promise<CommandOutcome> {
  const { report } = await runCheck(checkRequest(invocation, invocation.operands));
  return printCheck(invocation, report);
}
