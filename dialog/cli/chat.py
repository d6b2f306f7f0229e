import sys

from dialog.cli.options import Confirm, FlowPath, Initiative, Json, Now, input_lines, print_json, results_only


def chat(
    path: FlowPath,
    now: Now = None,
    confirm: Confirm = None,
    initiative: Initiative = None,
    as_json: Json = False,
) -> None:
    """Type to a flow. An empty line is silence, and '/keys 0' presses keys."""
    from dialog.call.conversation import Conversation
    from dialog.channels import text
    from dialog.flow import load_flow

    with results_only() as results:
        flow = load_flow(path, confirm, initiative)
        turns = text.json_turns(input_lines()) if as_json else text.typed_turns(input_lines())
        for reply in text.chat(lambda: Conversation(flow, now), turns):
            if as_json:
                print_json(reply.as_json(), results)
                continue
            print(reply.say, file=results, flush=True)
            if reply.ended:
                print(f"(call ended: {reply.ended})", file=results)
                break
            if sys.stdin.isatty():
                print("> ", end="", file=results, flush=True)
