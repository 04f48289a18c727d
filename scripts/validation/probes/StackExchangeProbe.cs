// A probe (see clients.py) for StackExchange.Redis.
using System;
using StackExchange.Redis;

var database = ConnectionMultiplexer.Connect(string.Join(",", args)).GetDatabase();
Console.WriteLine("ready");
while (Console.ReadLine() is string key)
    Get(key);

async void Get(string key)
{
    try
    {
        await database.StringGetAsync(key);
        Console.WriteLine($"{key} ok");
    }
    catch (Exception)
    {
        Console.WriteLine($"{key} failed");
    }
}
