"""The machine that every front end runs on: memories, instructions and checks.

A front end calls `launch.launch(chip, program, resolve)`, and its `program(machine)` does this:

    x = machine.bind_input("x", array)        # then bind_output and bind_workspace
    for block in range(block_dim):
        machine.switch_to(block)
        tile = Buffer("tile", machine.memory("UB"), start_bytes, size_bytes)
        try:
            machine.site = token              # any hashable; `resolve` makes it a line if needed
            types = (("UB", "float16"), ("GM", "float16"))
            machine.execute("data_move", types, (1, 8, 0, 0), [(tile, 0), (x, offset_bytes)])
        except Fault as fault:
            machine.halt(fault)
        machine.retire_core()

If cores can wait, at a barrier or by polling, let `schedule.Scheduler` choose the next one. Set
`machine.observer` to see every access, and `machine.core.atomic` for atomic moves. Use
`machine.report` for a finding that does not stop the core, and `machine.decide` on a scalar that
may be `Tainted`. `elements` has scalar loads and stores.

Native code may use `memory.data` and `memory.shadow` itself, after `pin()` for a global tensor.
A shadow byte of 0 is defined; see `taint`. Only accesses made through the machine count for races.

To add instructions, put a module in `instructions` that calls `table.declare`. Its `plan` returns
a `computation.Computation` (a pure function of fixed `patterns`, with garbage followed for it),
or an `operation.Procedure` (any code over `machine.load` and `machine.store`). `lanes` has the
mask and stride rules of the vector unit.
"""
