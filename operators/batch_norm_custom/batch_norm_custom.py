"""Three tiling policies for BatchNorm. op.yaml says when each applies and fills its flowtable."""

from tbe.common import platform

from .batch_norm_frame import Frame


def batch_norm_packed(x, scale, offset, mean, variance, y, epsilon, kernel_name="packed"):
    """A unit of work is as many planes as a block has elements, which is whole blocks."""
    frame = Frame(x["dtype"], epsilon)
    tik = frame.tik
    planes = frame.tiling("planes")

    with frame.each_unit() as group:
        size = frame.per_block * frame.per_block
        values, gains, shifts = (frame.buffer(name, size) for name in ("x", "gains", "shifts"))
        first = group * frame.per_block
        count = tik.Scalar("int32", init_value=planes - first)
        with tik.if_scope(count > frame.per_block):
            count.set_as(frame.per_block)

        with tik.for_range(0, count) as index:
            gain, shift = frame.coefficients(first + index)
            with tik.for_range(0, frame.plane) as element:
                gains[index * frame.plane + element].set_as(gain)
                shifts[index * frame.plane + element].set_as(shift)

        blocks = frame.blocks(count * frame.plane)
        repeats = frame.repeats(size)
        tik.data_move(values, frame.x[first * frame.plane], 0, 1, blocks, 0, 0)
        tik.vec_mul(frame.lanes, values, values, gains, repeats, 8, 8, 8)
        tik.vec_add(frame.lanes, values, values, shifts, repeats, 8, 8, 8)
        if platform.api_check_support("tik.data_move_pad"):
            size_bytes = count * frame.plane * (32 // frame.per_block)
            tik.data_move_pad(frame.y[first * frame.plane], values, 1, size_bytes, 0, 0)
        else:
            tik.data_move(frame.y[first * frame.plane], values, 0, 1, blocks, 0, 0)
    frame.build(kernel_name)


def batch_norm_whole(x, scale, offset, mean, variance, y, epsilon, kernel_name="whole"):
    """A unit of work is a plane."""
    frame = Frame(x["dtype"], epsilon)
    with frame.each_unit() as plane_index:
        frame.normalise(plane_index, plane_index * frame.plane, frame.plane)
    frame.build(kernel_name)


def batch_norm_split(x, scale, offset, mean, variance, y, epsilon, kernel_name="split"):
    """A unit of work is a chunk of a plane."""
    frame = Frame(x["dtype"], epsilon)
    chunks, chunk, last_chunk = map(frame.tiling, ("chunks", "chunk", "last_chunk"))

    with frame.each_unit() as unit:
        plane_index, chunk_index = unit // chunks, unit % chunks
        count = frame.tik.Scalar("int32", init_value=chunk)
        with frame.tik.if_scope(chunk_index == chunks - 1):
            count.set_as(last_chunk)
        frame.normalise(plane_index, plane_index * frame.plane + chunk_index * chunk, count)
    frame.build(kernel_name)
