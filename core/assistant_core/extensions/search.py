"""Ranks tools by how well they match some words, in English or Chinese."""

import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing

from assistant_core.tooling.tool import Tool

# Most tools are described in English, whatever language they are asked for in.
GLOSSARY = """
天气=weather 气温=weather 时间=time 几点=time 时区=timezone 日期=date 计算=calculate 数学=calculate 换算=convert
转换=convert 搜索=search 查找=search 新闻=news 网页=page,url 网址=url 链接=url 股票=stock 股价=stock 汇率=currency
货币=currency 文件=file 目录=folder,directory 文件夹=folder,directory 读=read 写=write 编辑=edit 修改=edit,update
更新=update 删除=delete,remove 创建=create 新建=create 添加=add 列出=list 发送=send 取消=cancel 运行=run 执行=run
数据库=database,sql 数据=data 表格=table,csv 查询=query 命令=shell,command 代码=code 邮件=email,mail 日历=calendar
日程=calendar,event 会议=meeting,event 提醒=reminder 记住=remember 记忆=memory,recall 计划=plan 任务=task 委派=delegate
翻译=translate 图片=image 消息=message 笔记=note 文档=document 地图=map 订单=order 客户=customer 用户=user
库存=stock,inventory 仓库=warehouse,repository 发票=invoice 退款=refund 支付=payment 价格=price 工单=ticket,issue
航班=flight 酒店=hotel 快递=parcel,shipment 下载=download 上传=upload 日志=log 报告=report 浏览器=browser
"""
STOP_WORDS = r"\b(an?|the|of|to|for|in|on|and|or|is|are|i|me|my|you|can|do|it|that|with|what|how|tools?)\b"


def search(query: str, tools: Sequence[Tool], limit: int) -> list[Tool]:
    """The best matches first. A tool whose name is in the query leads."""
    spelled = re.findall(r"[A-Za-z0-9_-]+", query)
    named = [item for item in tools if item.name in spelled]
    glossary = (pair.split("=") for pair in GLOSSARY.split())
    terms = dict.fromkeys(_words(" ".join([query, *(english for word, english in glossary if word in query)])))
    if not terms:
        return named[:limit]
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute("CREATE VIRTUAL TABLE tools USING fts5(name, purpose, rest, tokenize='porter unicode61')")
        rows = ((at, *_columns(item)) for at, item in enumerate(tools))
        index.executemany("INSERT INTO tools(rowid, name, purpose, rest) VALUES (?, ?, ?, ?)", rows)
        ranked = index.execute(
            "SELECT rowid FROM tools WHERE tools MATCH ? ORDER BY bm25(tools, 4, 2, 1), rowid LIMIT ?",
            (" OR ".join(f'"{term}"' for term in terms), limit),
        )
        return list(dict.fromkeys(named + [tools[at] for (at,) in ranked]))[:limit]


def _columns(item: Tool) -> list[str]:
    spec = item.spec
    parameters = [f"{name} {node.get('description', '')}" for name, node in spec.parameters["properties"].items()]
    rest = " ".join(parameters + [question for question, _ in spec.examples])
    return [" ".join(_words(text)) for text in (spec.name, spec.description, rest)]


def _words(text: str) -> list[str]:
    """Words, with names split at `_` and capitals. Chinese has no spaces, so each pair of characters counts as one."""
    text = re.sub(STOP_WORDS, " ", re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", text).lower())
    runs = re.findall(r"[\u3400-\u9fff]+", text)
    pairs = [run[at : at + 2] for run in runs for at in range(max(len(run) - 1, 1))]
    return re.findall(r"[^\W\u3400-\u9fff]+", text) + pairs
