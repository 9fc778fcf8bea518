"""The planner: for each task it takes the plan that costs least, with what it costs later tasks.

The idea: if queues, batteries and the chance of a miss have prices, each task can be planned alone.

    agent      the agent's hooks
    deciding   one decision from start to end; read this first
    reading    turns the look-ahead's stages into `stages`, one list for each target and variant
    prices     what the present task pays for a second, a joule and a miss
    pricing    the cost of one part and of one plan, under given settings
    search     which plans to price; `uploads` has the powers and widths to try
    tolls      the price of adding work to a resource; `admission` finds it from `samples`
    fades      the rate in the present fading block, where that is known
    history    what is remembered of each device, and the power that its battery affords
    demand     the price of a joule at which tasks take that power
    turns      holds tasks for their turn on a shared link
    sources    says when `on_demand` flows send a sample
    budgets    the prices that keep devices to their budgets
    graphs     which placements of a graph to price, each as one target
    cache_prices   the price of what a placement does to a cache; `filling` commands those it may

A `cost` leaves out the delay and the risk (the chance of a miss), and a `total` includes them. A
`spread` is a standard deviation. A toll's `samples` are recent tasks from which it is found; only
`sources` and `sample_price` mean the sample that an `on_demand` flow sends.
"""
