"""Seeded TIK kernels, to compare the ways of running one."""

import random

import numpy as np

from opbuild.sim.tbe import tik

TILE = 16


class RandomKernel:
    """Mostly sound loops, with a chance of each thing that makes iterations depend or fail."""

    def __init__(self, t, seed):
        self.t, self.dice = t, random.Random(seed)
        self.count = self.dice.choice([13, 40, 100])
        cores = self.dice.choice([1, 1, 2])
        length = cores * self.count * TILE - self.dice.choice([0, 0, 0, 3])
        data = np.random.default_rng(seed).integers(-9, 9, length).astype(np.float32)
        self.x = t.input(data)
        self.accumulates = self.dice.random() < 0.2
        in_place = data if self.rarely() else None
        self.y = t.output(length, array=in_place, is_atomic_add=self.accumulates)
        with t.for_range(0, cores, block_num=cores) as core:
            self.tiles = [self.filled(TILE) for _ in range(2)]
            self.table = self.filled(self.count * TILE)
            self.numbers = [t.Scalar("float32", init_value=1), t.Scalar("float32", init_value=2)]
            self.cursor = t.Scalar("int32", init_value=0)
            with t.for_range(0, self.count) as self.i:
                self.base = core * self.count * TILE
                self.body()
            t.set_atomic_add(0)
            with t.if_scope(core == 0):
                self.tiles[1][0].set_as(self.numbers[0] + self.numbers[1] + self.cursor)
                t.keep(self.tiles[1])
                t.keep(self.table)

    def rarely(self):
        return self.dice.random() < 0.1

    def filled(self, length):
        tile = self.t.ub(length)
        self.t.vec_dup(TILE, tile, self.dice.randint(1, 5), length // TILE, 2)
        return tile

    def place(self):
        usual = [self.i * TILE, self.cursor]
        unusual = [(self.count - 1 - self.i) * TILE, self.i * 8, self.i * 7 % self.count * TILE, 0]
        return self.dice.choice(unusual if self.rarely() else usual)

    def body(self):
        t, outer = self.t, self.tiles
        self.tiles = [tile if self.dice.random() < 0.5 else t.ub(TILE) for tile in outer]
        for tile in self.tiles:
            if not self.rarely():
                t.data_move(tile, self.x[self.base + self.place()], 0, 1, 2, 0, 0)
        if not self.rarely():
            self.numbers[0].set_as(self.tiles[0][self.i % 8])
        self.statements(depth=0)
        t.set_atomic_add(int(self.accumulates))
        t.data_move(self.y[self.base + self.place()], self.dice.choice(self.tiles), 0, 1, 2, 0, 0)
        if not self.rarely():
            t.set_atomic_add(0)
        self.cursor.set_as(self.cursor + TILE)
        self.tiles = outer

    def operand(self):
        return (
            self.table[self.place()] if self.dice.random() < 0.2 else self.dice.choice(self.tiles)
        )

    def statements(self, depth):
        t, dice, (first, second) = self.t, self.dice, self.numbers
        for _ in range(dice.randint(1, 3)):
            a, b, c = self.operand(), self.operand(), self.operand()
            lanes = dice.choice([16, 16, 5])
            match dice.randrange(11 if depth < 2 else 8):
                case 0:
                    dice.choice([t.vec_add, t.vec_mul, t.vec_max])(lanes, a, b, c, 1, 8, 8, 8)
                case 1:
                    t.vec_muls([0, dice.randint(1, 0xFFFF)], a, b, dice.choice([first, 0]), 1, 8, 8)
                case 2:
                    t.vcadd(lanes, a, b, 1, 1, 1, 8)
                case 3:
                    a.set_as(first * 2 + (self.i - 20) // 3 % 5, dice.choice([3, self.i % 8]))
                case 4:
                    dice.choice([first, second]).set_as(b, dice.randrange(TILE))
                case 5:
                    t.data_move(a, b, 0, 1, 1, 0, 0)
                case 6:
                    t.vsel(lanes, 0, a, t.vcmp_gt(lanes, b, c, 1, 1), b, c, 1, 1, 1, 1)
                case 7:
                    t.vec_add(8, a, b, a, 2, 0, 1, 0)
                case 8 | 9:
                    conditions = [first > 0, self.i % 3 == 1, tik.any(self.i > 30, first == 2)]
                    conditions += [self.i == 0, self.i < self.count - 1]
                    with t.if_scope(dice.choice(conditions)):
                        self.statements(depth + 1)
                    with t.else_scope():
                        self.statements(depth + 1)
                case 10:
                    self.element_loop(a)

    def element_loop(self, target):
        t, first = self.t, self.numbers[0]
        with t.for_range(0, self.dice.choice([2, TILE])) as j:
            value = t.Scalar("float32", init_value=self.tiles[0][j])
            place = self.dice.choice([j, j, TILE - 1 - j, j % 4 * 4 + j // 4, (j + self.i) % 8])
            if self.dice.random() < 0.5:
                target.set_as(value + first, place)
            else:
                self.choice_of_elements(target, place, value, j)
            if self.dice.random() < 0.5:
                self.dice.choice(self.numbers).set_as(first + j * self.i)

    def choice_of_elements(self, target, place, value, j):
        t, dice = self.t, self.dice
        with t.if_scope(dice.choice([value > 0, j < 3, self.i % 2 == 0])):
            value.set_as(value * 2)
            target.set_as(value, place)
            with t.if_scope(value > 6):
                dice.choice([value, value, self.numbers[1]]).set_as(j)
        if dice.random() < 0.6:
            with t.else_scope():
                target.set_as(5, place)
        if dice.random() < 0.3:
            self.numbers[0].set_as(value)
