"""Plans a whole graph when it arrives, at the prices of a plain task.

search     which placements to price; read this first
reading    turns one placement into the stages of one `Target`
bookings   the data that earlier graphs have yet to bring to the backhaul
"""
